import graphlib

import grimp


def test_no_import_forms_a_cycle_not_even_one_inside_a_function():
    graph = grimp.build_graph("c4env", "c4agents", "c4train", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules
