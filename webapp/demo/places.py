from webapp.importing.images import Destination

SKIES = Destination("synthetic-skies", "sky", "Synthetic observatory", "UTC")
CAMERA = Destination("synthetic-highway", "sandstorm", "Synthetic highway camera", "UTC")
SITE = "Synthetic farmland"
