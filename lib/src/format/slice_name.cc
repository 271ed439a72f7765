#include "format/slice_name.h"

namespace observatory::detail {
namespace {

/// Each has a space on both sides. tests/trace tries every name that Chrome's engine knows.
constexpr std::string_view reserved_by_chrome =
    " AbortPostTaskCallback ActivateLayerTree BeginMainThreadFrame BeginRemoteFontLoad CommitLoad CompositeLayers "
    "CpuProfile DOMStats DrawFrame FireIdleCallback FrameCommittedInBrowser FunctionCall InteractiveTime "
    "InvalidateLayout LargestImagePaint::Candidate LargestTextPaint::Candidate LayoutInvalidationTracking "
    "LayoutShift MarkDOMContent MarkLoad MetaCharsetCheck NeedsBeginFrameChanged Paint PaintImage "
    "PaintTimingVisualizer::Viewport ParseAuthorStyleSheet ParseHTML PreloadRenderBlockingStatusChange ProfileChunk "
    "RenderFrameHostImpl::DidCommitSameDocumentNavigation RequestIdleCallback RequestMainThreadFrame "
    "ResourceChangePriority ResourceFinish ResourceMarkAsCached ResourceReceiveResponse ResourceReceivedData "
    "ResourceSendRequest ResourceWillSendRequest RunPostTaskCallback SchedulePostTaskCallback "
    "ScheduleStyleInvalidationTracking ScheduleStyleRecalculation SetLayerTreeId SoftNavigationStart "
    "StyleInvalidatorInvalidationTracking StyleRecalcInvalidationTracking SyntheticNetworkRequest "
    "SyntheticSoftFirstContentfulPaint TimeStamp TimerFire TimerInstall TracingSessionIdForWorker "
    "TracingStartedInBrowser TracingStartedInPage UpdateLayoutTree UserTiming::Measure WebSocketCreate "
    "WebSocketDestroy WebSocketReceive WebSocketReceiveHandshakeResponse WebSocketSend "
    "WebSocketSendHandshakeRequest firstContentfulPaint firstPaint largestContentfulPaint::Candidate "
    "largestContentfulPaint::CandidateForSoftNavigation navigationStart process_name thread_name ";

}  // namespace

std::string slice_name(std::string_view phase) {
  std::string name(phase);
  if (name.find(' ') == std::string::npos && reserved_by_chrome.find(' ' + name + ' ') != std::string_view::npos) {
    name += ' ';
  }
  return name;
}

}  // namespace observatory::detail
