find_library(ICONV_LIBRARY iconv REQUIRED)
bowshot_library(text RECURSE PUBLIC bowshot_format PRIVATE ${ICONV_LIBRARY})
