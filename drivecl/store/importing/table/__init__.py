"""Read any table of steering, beside images or a video. `log.Table` puts the parts together."""
