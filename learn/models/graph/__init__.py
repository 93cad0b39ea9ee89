"""A recurrent network over a constraint graph, which follows rules that it has never met."""
