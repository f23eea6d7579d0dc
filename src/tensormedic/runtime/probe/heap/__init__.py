"""The census: finds the objects that grow, and the variables that hold them."""
