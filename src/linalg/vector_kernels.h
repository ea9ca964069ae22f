// Kernels on whole vectors of three values for each node.

KERNEL(pick, uint count, GLOBAL const uint* indices, uint first, GLOBAL const Real* x,
       GLOBAL Real* y) {
  EACH_ITEM(i, count) store3(y, i, load3(x, indices[first + i]));
}

/// x = matrix b, with a group for each node. The matrix has 3 `nodes` rows.
KERNEL(multiply_dense, uint nodes, GLOBAL const Real* matrix, GLOBAL const Real* b,
       GLOBAL Real* x) {
  for (uint row = 3 * GROUP; row < 3 * GROUP + 3; ++row) {
    Vec3 sums = vec3(0, 0, 0);
    EACH(i, 0, nodes) sums = sums + load3(matrix, row * nodes + i) * load3(b, i);
    const Real sum = group_sum(SHARED, dot3(sums, vec3(1, 1, 1)));
    if (LEADER) x[row] = sum;
  }
}
