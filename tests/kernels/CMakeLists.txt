find_package(rapidcheck REQUIRED)
kernpick_add_library_test(
  kernel_tests
  SOURCES attention_test.cpp blocks_test.cpp cells_test.cpp col2im_test.cpp examine.cpp
          families_test.cpp gradients_test.cpp layers_test.cpp matmul_test.cpp planes_test.cpp
          products_test.cpp pytorch_test.cpp random_shapes_test.cpp reductions_test.cpp
          resources_test.cpp rows_test.cpp single_test.cpp small_ops_test.cpp strips_test.cpp
          subgroups_test.cpp waves_test.cpp zones_test.cpp
  LIBRARIES kernpick_shapes nlohmann_json::nlohmann_json rapidcheck
  # Nearly all of the time goes in compiling on one core, and these parts share few programs.
  PARTS "WholeSpace.*/gpu" "AllTypes.*:AllBlocks.*" "AllWaves.*:AllAttentions.*" "Types.*:Blocks.*" "Waves.*"
        "Products.*/gpu:RandomShapes.*/gpu:Resources.*/gpu" "MatMuls.*/gpu")
# The GPU candidates that only a thorough search lists, and every type in every layout.
set_tests_properties(kernel_tests.WholeSpace kernel_tests.AllTypes kernel_tests.AllWaves
                     PROPERTIES LABELS slow)

if(TARGET kernpick_commands)
  target_sources(kernel_tests PRIVATE types_test.cpp)
  target_link_libraries(kernel_tests PRIVATE kernpick_commands)
  kernpick_add_library_test(planning_tests SOURCES planning_test.cpp LIBRARIES kernpick_commands)
endif()
