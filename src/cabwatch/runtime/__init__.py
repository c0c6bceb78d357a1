"""The model folder, ONNX inference and the Recognizer protocol. No torch."""
