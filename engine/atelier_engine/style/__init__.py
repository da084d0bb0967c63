"""Neural style transfer. `stylizer.Stylizer` is the way in."""
