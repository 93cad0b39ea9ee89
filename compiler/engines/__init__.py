"""The back ends, behind one interface."""
