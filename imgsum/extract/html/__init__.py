"""A page's bytes to facts: its title, products, prices and photos."""
