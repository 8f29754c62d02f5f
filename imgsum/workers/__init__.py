"""What a worker does with one unit of dear work.

Nothing here imports Beam, which would cost each process of a local pool 170 MB and two seconds.
"""
