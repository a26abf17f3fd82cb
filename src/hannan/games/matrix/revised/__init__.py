"""The revised simplex method, which solves a sparse game through sparse factors and keeps no tableau."""
