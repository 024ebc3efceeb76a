add_executable(parse_only parse_only.c)
target_link_libraries(parse_only PRIVATE PkgConfig::jansson)
