"""Groups calls into flows, and renders the chosen flows as a patch."""
