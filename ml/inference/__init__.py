import os

# onnxruntime reads this when it is imported, which only this package does.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
