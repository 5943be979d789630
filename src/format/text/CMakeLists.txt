bowshot_library(text RECURSE PUBLIC bowshot_format)
