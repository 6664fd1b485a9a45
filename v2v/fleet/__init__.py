"""Fleet files and cost tables: from YAML to validated, frozen records."""
