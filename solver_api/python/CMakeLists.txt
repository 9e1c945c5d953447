find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
set(PAIRMAT_PYTHON_EXECUTABLE ${Python_EXECUTABLE} CACHE INTERNAL "For the tests")
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(CMAKE_UNITY_BUILD OFF)  # nanobind's own sources are not written for it.
nanobind_add_module(pairmat_python STABLE_ABI NB_SUPPRESS_WARNINGS core.cpp)
target_link_libraries(pairmat_python PRIVATE pairmat)

# build/python is the package as the tests import it.
set(package ${PROJECT_BINARY_DIR}/python/pairmat)
set_target_properties(pairmat_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pairmat pairmat/*.py pairmat/*.pyi pairmat/py.typed)
foreach(file IN LISTS files)
  configure_file(pairmat/${file} ${package}/${file} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS pairmat_python DESTINATION .)
endif()
