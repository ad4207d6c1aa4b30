"""The method of Cuccovillo et al. (2022)."""
