// Keeps more floats alive than any GPU has registers. tools/check-devices expects to find that.
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void spill(global float* data, int rounds) {
  float kept[600];
  data += get_global_id(0);
#pragma unroll
  for (int i = 0; i < 600; ++i) kept[i] = data[64 * i];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 600; ++i) kept[i] *= kept[(i + 7) % 600];
  }
#pragma unroll
  for (int i = 0; i < 600; ++i) data[64 * i] = kept[i];
}
