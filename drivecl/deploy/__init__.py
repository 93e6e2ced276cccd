"""Take a model out of the workspace: ONNX, the Donkeycar part and the Udacity simulator."""
