// Indexes an array by its data, which puts it in private memory. tools/check-devices expects to
// find that.
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void histogram(global int* data, int count) {
  int bins[256] = {0};
  data += get_global_id(0);
  for (int i = 0; i < count; ++i) ++bins[data[64 * i] & 255];
  *data = bins[*data & 255];
}
