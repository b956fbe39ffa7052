"""Making lessons for distillation: a model that writes more questions, and a teacher that answers them."""
