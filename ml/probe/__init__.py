"""Help for people who label, from each picture's DINOv2 vector: suggestions, order, doubts and likeness."""
