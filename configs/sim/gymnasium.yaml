# Any Gymnasium environment with a camera, named by sim.env.
name: gymnasium
