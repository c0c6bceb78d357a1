"""Made videos, with annotations in the style of each of SynDD's editions."""

from footage import film

SCRIPT = [("safe", 4), ("phone_right", 5), ("safe", 3), ("phone_left", 6), ("safe", 2)]
OLD = """User ID,Filename,Camera View,Activity Type,Start Time,End Time,Label/Class ID,Block
{driver}, Dashboard_User_id_{driver}_3, Dashboard, Distracted,0:00,0:04,0,None
 , , Dashboard, Distracted,0:00:04,0:00:09,2,None
 , , Dashboard, Distracted,0:00:09,0:00:12,NA ,None
 , , Dashboard, Distracted,0:00:12,0:00:18,3,None
,Rearview_mirror_user_id_{driver}_3,Rear_view,Distracted,0:00,0:20,0,Hat
"""
NEW = """Filename,Camera View,Activity Type,Start Time,End Time,Label (Primary),Appearance Block
Dashboard_user_id_99999_3,Dashboard,Distracted,0:00:00,0:00:04,Class 0,None
,Dashboard,Distracted,0:00:04,0:00:09,Class 2,None
,Dashboard,Distracted,0:00:09,0:00:09,Class 15,None
,Dashboard,Distracted,0:00:12,0:00:18,Class 3,None
Rear_view_user_id_{driver}_3,Rearview,Distracted,0:00:00,0:00:20,Class 0,None
"""


def make(root, edition, drivers=(11, 12, 13)):
    """2022 keeps each driver's file with their videos, and later years keep the files apart."""
    for driver in drivers:
        home = root / "A1" / f"user_id_{driver}"
        film(home / f"Dashboard_user_id_{driver}_NoAudio_3.MP4", SCRIPT, fps=5)
        film(home / f"Rear_view_user_id_{driver}_NoAudio_3.MP4", [("safe", 20)], fps=2)
        labels = home if edition == 2022 else root / "labels&instructions" / "A1"
        labels.mkdir(parents=True, exist_ok=True)
        text = OLD if edition == 2022 else NEW
        (labels / f"user_id_{driver}.csv").write_text(text.format(driver=driver))
    return root
