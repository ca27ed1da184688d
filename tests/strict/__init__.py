"""A layer in front of moto that is as slow, strict and unreliable as AWS."""
