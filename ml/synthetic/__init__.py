"""Seeded generators of synthetic demo data. Nothing they write was observed."""
