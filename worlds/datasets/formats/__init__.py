"""Datasets to and from other tools: JSONL, CSV, HRM's arrays and prompts."""
