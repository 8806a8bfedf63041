"""How sound and how new a set of samples is."""
