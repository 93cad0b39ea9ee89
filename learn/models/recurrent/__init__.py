"""The recurrent model of Gangloff and Hůla, with its variants."""
