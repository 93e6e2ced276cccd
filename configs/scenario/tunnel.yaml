# A dark, bending tunnel.
name: tunnel
