#include <voxphys/bone.hpp>

int main(int count, char** words) {
  if (count != 2) return 2;
  voxphys::Monitor silent;
  voxphys::Communicator alone;
  voxphys::Session session{silent, alone};
  const voxphys::BoneOptions options{.model = {.scan = {words[1]}, .modulus = 6829}};
  fmt::print("{} N/mm\n", voxphys::bone(options, session).response->stiffness);
}
