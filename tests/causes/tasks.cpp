// TBB's parallel loops, with a serial phase or with uneven blocks.
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include "work.h"

namespace render {

struct Scene {
  static constexpr int rows = 16;

  static void shade_row(int /*row*/) { WORK(even_seconds / STEPS / rows); }

  static void sort_objects() { WORK(troubled_seconds / STEPS); }

  static void trace_tile(int tile) { WORK(troubled_seconds / STEPS * skewed_part(tile, workers)); }
};

template <typename Phase>
void draw_frames(Phase after_shading) {
  tbb::global_control limit(tbb::global_control::max_allowed_parallelism, workers);
  for (int step = 0; step < STEPS; step++) {
    tbb::parallel_for(0, Scene::rows, [](int row) { Scene::shade_row(row); });
    after_shading();
  }
}

void serial() { draw_frames(Scene::sort_objects); }

void uneven() {
  draw_frames([] { tbb::parallel_for(0, workers, [](int tile) { Scene::trace_tile(tile); }); });
}

}  // namespace render

int main(int argc, char **argv) {
  static const kind kinds[] = {
      {"serial", render::serial}, {"uneven", render::uneven}, {nullptr, nullptr}};
  run_kind(kinds, argc, argv);
  print_clocks(workers);
  return 0;
}
