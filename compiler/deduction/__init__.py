"""Solving as a person does, one forced step after another: for hints, paths and ratings.

A *candidate* is a symbol that a cell may hold, numbered `cell * symbols + symbol`. A *trial* is a
state of the candidates. Many are followed at once, as a list that has an integer for each
candidate, whose bit t says that trial t still allows it.
"""
