"""What a worker does with one unit of dear work.

Only a Beam option makes these import Beam, which costs each process 170 MB and two seconds.
"""
