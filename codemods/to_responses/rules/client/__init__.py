"""Whether a call's client serves Responses, and the method that it calls."""
