"""All that needs both Keras and ONNX: converting, fusing, quantising and exporting."""
