// Zones: arenas that are freed all at once.
#pragma once

namespace observatory {

class Zone;

}  // namespace observatory
