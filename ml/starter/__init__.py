"""The sandstorm model that ships with skysift: a linear head on public pretrained features."""
