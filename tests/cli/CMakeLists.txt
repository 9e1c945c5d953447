if(NOT TARGET pairmat_cli)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pairmat_test(cli_tests SOURCES ${sources} ../data/fixture.cpp ../../cli/json.cpp
             LIBRARIES pairmat_data HDF5::HDF5 nlohmann_json::nlohmann_json)
add_dependencies(cli_tests pairmat_cli)
