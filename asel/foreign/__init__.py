"""Other people's tables and ASlib scenarios, turned into ours."""
