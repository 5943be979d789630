# NAME_fuzz.cc becomes the program NAME_fuzz under the preset `fuzz`. Other presets only know how
# to compile it, which the linter needs.
function(bowshot_fuzzer name library)
  if(BOWSHOT_FUZZ)
    add_executable(${name}_fuzz ${name}_fuzz.cc)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzz OBJECT EXCLUDE_FROM_ALL ${name}_fuzz.cc)
  endif()
  target_link_libraries(${name}_fuzz PRIVATE bowshot_${library})
  target_precompile_headers(${name}_fuzz REUSE_FROM bowshot_precompiled)
endfunction()

bowshot_fuzzer(csv csv)
bowshot_fuzzer(json json)
bowshot_fuzzer(postgres_copy postgres)
bowshot_fuzzer(predicate core)
bowshot_fuzzer(text_value core)
bowshot_fuzzer(ingest_log server)
