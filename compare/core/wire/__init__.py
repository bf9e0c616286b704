"""The providers' protocols, and the recorder that sits on them."""
