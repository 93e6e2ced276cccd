# The CycleGAN paper's generator and rates. It repaints the whole frame, so it needs far more updates
# than these to keep small things such as cones. Raise them on a GPU.
generator: resnet
updates: 1000
batch_size: 1
learning_rate: 2.0e-4
training_width_px: 200
identity_weight: 5.0
