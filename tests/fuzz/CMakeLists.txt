# Each file in targets/ is a test that replays its seeds or, for scripts/fuzz, a libFuzzer program.
option(RUNLEDGER_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)

if(RUNLEDGER_FUZZ)
  add_library(fuzz_driver STATIC libfuzzer.c worlds.c)
  target_link_options(fuzz_driver PUBLIC -fsanitize=fuzzer)
else()
  add_library(fuzz_driver STATIC replay.c worlds.c)
endif()
target_link_libraries(fuzz_driver PUBLIC test_support)

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
foreach(target IN LISTS targets)
  cmake_path(GET target STEM name)
  add_executable(fuzz.${name} ${target})
  target_link_libraries(fuzz.${name} PRIVATE fuzz_driver)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  add_test(NAME fuzz.${name} COMMAND fuzz.${name} ${seeds})
endforeach()
