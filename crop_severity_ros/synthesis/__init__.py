"""Procedural textures, leaves, lesions and beds: the images that training and simulation share."""
