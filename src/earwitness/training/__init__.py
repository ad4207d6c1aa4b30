"""Everything that imports torch, and the recipe of each shipped model."""
