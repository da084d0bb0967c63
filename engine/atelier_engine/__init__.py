"""Tensors and pictures: style transfer and face editing, with no queue, chat or stored state."""
