"""A loopback server that gives the same answer through Chat Completions and Responses.

A request is checked (`shapes`), reduced to its meaning (`read_chat`, `read_responses`), answered from that meaning
alone (`answers`) and written back in the API that asked (`write_chat`, `write_responses`). It is modelled on the
SDK's types and the public guides; it is not the service.
"""
