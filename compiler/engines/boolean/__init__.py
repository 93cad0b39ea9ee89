"""The clauses and logic gates that the SAT and CP-SAT encodings share."""
