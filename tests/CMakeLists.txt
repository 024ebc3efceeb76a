pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Each *_test.c is one program. They mirror the source tree, and share what is in support/.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
if(support)
  add_library(test_support STATIC ${support})
  target_link_libraries(test_support PUBLIC server PkgConfig::cmocka PkgConfig::sqlite3)
  target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
foreach(program IN LISTS programs)
  string(REGEX REPLACE "\\.c$" "" name ${program})
  string(REPLACE "/" "." name ${name})
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Folders with programs of another sort build those themselves.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
